import ast
import re
from pathlib import Path

import tfforensics

PACKAGE = Path(tfforensics.__file__).parent


def test_imports_point_down_the_documented_table():
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text()
    rows = re.findall(r"^\| (`.+?) \|", page.partition("\n## ")[0], re.M)
    level = {name: row for row, cell in enumerate(rows) for name in re.findall(r"`(\w+)`", cell)}
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*.py")):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tfforensics."):
                other = node.module.split(".")[1]
                assert other == own or level[other] > level[own], f"{path} imports {other}"
