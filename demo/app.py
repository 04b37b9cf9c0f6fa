"""The Gradio app. ``python demo/app.py`` is ``tfforensics demo``, and takes its options."""

import sys

from tfforensics.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "demo")
    main()
