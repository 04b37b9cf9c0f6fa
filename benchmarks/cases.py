"""How a case's size bears on opening it and on its report, beside a case of ten photos.

    python benchmarks/cases.py CASE DIR [COUNT]

It repeats the findings of CASE under new names, into cases that it makes in DIR.
"""

import itertools
import sys
import time
from pathlib import Path

import msgspec
from processes import COMMAND, run

from tfforensics.case.casefile import CaseFile
from tfforensics.case.report import evidence
from tfforensics.case.storage import Folder


def grown(source, folder, count):
    (case := CaseFile.open(source)).move_to(Folder(folder))
    findings = itertools.cycle([each.latest for each in case.exhibits if each.latest.results])
    for number in range(count - len(case.exhibits)):
        case.append(msgspec.structs.replace(next(findings), name=f"{number}.jpg"))
    return folder


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


for count in (10, int(sys.argv[3]) if sys.argv[3:] else 1000):
    folder = grown(sys.argv[1], Path(sys.argv[2], str(count)), count)
    case = CaseFile.open(folder)
    opening = seconds(lambda folder=folder: CaseFile.open(folder))
    photo = seconds(lambda case=case: evidence.examination(case, case.exhibits[-1].latest))
    print(f"{count} photos: opening {opening:.3f} s, a photo {photo:.3f} s")
    for form in ("csv", "html", "pdf"):
        took, peak, _ = run(*COMMAND, "case", "report", folder, "--out", f"{folder}.{form}")
        print(f"  {form}: {took:.1f} s, {peak:.0f} MB", flush=True)
