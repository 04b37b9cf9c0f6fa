"""The Gradio app. It parses, calls the package's functions, and shows what they return."""

import os

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
