from .casework.batch import Failure as Failure
from .casework.building import ReferenceResult as ReferenceResult
from .casework.catalogue import CameraSummary as CameraSummary
from .casework.catalogue import cameras as cameras
from .casework.catalogue import export_fingerprint as export_fingerprint
from .casework.catalogue import import_fingerprint as import_fingerprint
from .casework.catalogue import remove_camera as remove_camera
from .casework.enrolment import Enrolment as Enrolment
from .casework.enrolment import enroll as enroll
from .casework.identification import Identification as Identification
from .casework.identification import identify as identify
from .casework.identification import iter_identify as iter_identify
from .casework.quality import FingerprintSummary as FingerprintSummary
from .casework.verdicts import Score as Score
from .errors import ForensicsError as ForensicsError
from .errors import LibraryError as LibraryError
from .errors import PhotoError as PhotoError
from .errors import UsageError as UsageError
from .photos import open_photo as open_photo

__version__: str
