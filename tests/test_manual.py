"""The manual against the product: its links, its codes, its commands and its Python names."""

import ast
import pkgutil
import re
from pathlib import Path

import pytest
import typer.main

import tfforensics
from tfforensics.cli import app
from tfforensics.forgery.traces import TRACES

ROOT = Path(__file__).parents[1]
PACKAGE = Path(tfforensics.__file__).parent
PAGES = sorted(
    page
    for folder in (".", "docs", "saved_models", "serving")
    for page in ROOT.glob(f"{folder}/*.md")
)
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)

# The page that explains the codes of each part of the package. The first that fits is taken.
CODE_PAGES = {
    "identification/classifiers": "training.md",
    "identification": "identifying.md",
    "library": "identifying.md",
    "photos": "identifying.md",
    "prnu": "identifying.md",
    "history": "history.md",
    "forgery": "locating.md",
    "optics": "lens.md",
}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read(path):
    return path.read_text(encoding="utf-8")


def prose(page):
    return FENCED.sub("", read(page))


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", prose(page))
    return [each for each in targets if not re.match(r"\w+:", each)]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", each).lower().replace(" ", "-") for each in headings}


def tables(page):
    """Yield each table's section heading, its header and its rows, as lists of cells."""
    for section in re.split(r"^## ", prose(page), flags=re.M):
        for table in re.findall(r"(?:^\|.*\n)+", section, re.M):
            header, _, *rows = (re.split(r" ?(?<!\\)\| ?", row)[1:-1] for row in table.splitlines())
            yield section.partition("\n")[0], header, rows


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


@each_page
def test_links_anchors_and_pictures_resolve(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    listed = {ROOT / link for link in links(ROOT / "README.md")}
    assert set(PAGES) - listed == {ROOT / "README.md"}


def test_pictures_are_small_and_all_shown():
    pictures = set((ROOT / "docs" / "pictures").iterdir())
    assert pictures <= {(page.parent / link) for page in PAGES for link in links(page)}
    assert sum(each.stat().st_size for each in pictures) < 400_000


def test_pages_that_the_source_names_exist():
    for path in PACKAGE.rglob("*.py"):
        for name in re.findall(r"\bdocs/\w+\.md", read(path)):
            assert (ROOT / name).exists(), f"{path} names {name}"


def strings(node):
    """Return the strings that an expression can be: itself, or those of a choice or a Literal."""
    match node:
        case ast.Constant(str(value)) if value:
            return [value]
        case ast.IfExp(_, body, orelse):
            return strings(body) + strings(orelse)
        case ast.Subscript(ast.Name("Literal"), choices):
            return [each for part in getattr(choices, "elts", [choices]) for each in strings(part)]
    return []


def code_positions(trees):
    """Find each function and dataclass that takes a `code`, and the position of that argument."""
    positions = {}
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.FunctionDef):
            names = [each.arg for each in node.args.args if each.arg not in ("self", "cls")]
        elif isinstance(node, ast.ClassDef):
            names = [each.target.id for each in node.body if isinstance(each, ast.AnnAssign)]
        else:
            continue
        if "code" in names:
            positions[node.name] = names.index("code")
    return positions


def codes_in(tree, positions):
    """Yield each string that is given as a code, and whether it is a caution's."""
    for node in ast.walk(tree):
        values, caution = [], False
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), arguments, keywords):
                values = arguments[positions[name] :][:1] if name in positions else []
                values += [each.value for each in keywords if each.arg == "code"]
                caution = name == "Caution"
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(parts)):
                pairs = zip(targets, parts, strict=False)
                values = [part for target, part in pairs if ast.unparse(target) == "code"]
            case ast.Assign([ast.Name("code")], value):
                values = [value]
            case ast.AnnAssign(ast.Name(name), kind, value) if name.endswith("code"):
                values = [kind, value]
            case ast.Assign([ast.Name(name)], value) if re.search("Code$|^Flaw$", name):
                values = [value]
            case ast.Tuple([verdict, value] | [verdict, value, ast.BinOp()]) if (
                "inconclusive" in strings(verdict)
            ):
                values = [value]
            case ast.FunctionDef("grade"):
                values = [node.returns]
            case ast.Return(ast.Tuple([value, ast.JoinedStr()])):  # a code and its reason
                values = [value]
            case ast.FunctionDef(name) if "caution" in name:  # collects them in a dict, by code
                values = [each.slice for each in ast.walk(node) if isinstance(each, ast.Subscript)]
                caution = True
        yield from ((code, caution) for value in values for code in strings(value))


@pytest.fixture(scope="module")
def source_codes():
    """Each code in the source, with its page and whether it is a caution's."""
    trees = {path: ast.parse(read(path)) for path in PACKAGE.rglob("*.py")}
    positions, found = code_positions(trees.values()), set()
    for path, tree in trees.items():
        parts = [part for part in CODE_PAGES if path.is_relative_to(PACKAGE / part)]
        for code, caution in codes_in(tree, positions):
            if " " not in code and code != "inconclusive":
                assert parts, f"No page is named for the code {code} in {path}."
                found.add((CODE_PAGES[parts[0]], code, caution))
    return found


@pytest.fixture(scope="module")
def code_rows():
    """Each code that has a row, with its page, whether it is a caution's, and its advice."""
    found = {}
    for page in set(CODE_PAGES.values()):
        for heading, header, rows in tables(ROOT / "docs" / page):
            for row in (dict(zip(header, cells, strict=True)) for cells in rows):
                if row.get("Code", "").startswith("`"):
                    for code in quoted(row["Code"]):
                        key = page, code, heading == "Cautions"
                        found[key] = found.get(key) or row.get("What to do")
    return found


def test_every_code_in_the_source_has_a_row(source_codes, code_rows):
    assert source_codes - set(code_rows) == set()


def test_every_inconclusive_code_and_caution_says_what_to_do(source_codes, code_rows):
    conclusive = {"fingerprint-found", "fingerprint-absent", "fingerprint-missing"}
    conclusive |= {each.code for each in TRACES.values()}
    conclusive |= {"nothing-found", "measured", "reconstruction-error"}
    unadvised = {key[:2] for key in source_codes if not code_rows.get(key)}
    assert {code for page, code in unadvised if page != "history.md"} <= conclusive


def test_every_inconclusive_row_has_its_code_in_the_source(source_codes, code_rows):
    """This also fails if `codes_in` stops seeing how the source gives its codes."""
    advised = {code for (_, code, _), advice in code_rows.items() if advice}
    assert advised - {code for _, code, _ in source_codes} == set()


@each_page
def test_commands_and_options_exist(page):
    lines = [line for _, block in FENCED.findall(read(page)) for line in block.splitlines()]
    root = typer.main.get_command(app)
    for line in lines + quoted(prose(page)):
        words = re.sub(r"^\$ |#.*", "", line).split()
        if words[:1] == ["tfforensics"] and words[1:] and words[1].islower():
            assert words[1] in root.commands, line
            words = words[1:]
        if not words or words[0] not in root.commands:
            continue
        command = root.commands[words[0]]
        if words[1:]:
            command = getattr(command, "commands", {}).get(words[1], command)
        options = {name for each in command.params for name in each.opts + each.secondary_opts}
        assert set(re.findall(r"--[\w-]+", " ".join(words))) <= options | {"--help"}, line


@each_page
def test_dotted_python_names_import(page):
    for name in re.findall(r"(?<![\w/.-])tfforensics(?:\.\w+)+", read(page)):
        if not name.endswith(".json"):
            pkgutil.resolve_name(name)


def test_the_names_in_the_python_reference_import():
    ((_, _, rows),) = (each for each in tables(ROOT / "docs/reference.md") if each[0] == "Python")
    for names, meaning in rows:
        if (module := quoted(names)[0]).startswith("tfforensics."):
            shown = quoted(meaning)
        else:  # a capital tells a class from a field or an argument
            classes = [each for each in quoted(meaning) if each[0].isupper()]
            module, shown = "tfforensics", quoted(names) + classes
        for name in shown:
            pkgutil.resolve_name(f"{module}:{name}")
