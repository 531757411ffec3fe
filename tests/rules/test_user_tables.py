"""User-defined roll tables for ships."""

from pathlib import Path

import msgspec
import pytest

from hullplan.model.brief import Brief
from hullplan.model.errors import InputError
from hullplan.rules.ship import roll_ship
from hullplan.rules.ship.table_files import load_ship_tables
from hullplan.rules.tables import DATA_DIRECTORY

EXAMPLE = Path(__file__).parents[2] / "examples/tables.toml"


def write_table_file(directory: Path, text: str) -> list[Path]:
    (directory / "mine.toml").write_text(text, "utf-8")
    return [directory / "mine.toml"]


def test_the_example_changes_the_contents_and_nothing_else() -> None:
    brief = Brief(seed="a", rooms=125)
    default_ship, custom_ship = roll_ship(brief)[1], roll_ship(brief, [EXAMPLE])[1]
    contents = [content for berth in custom_ship.ship.berths for content in berth.contents]
    assert {"clue", "danger", "gear", "living"} <= {content.kind for content in contents}
    assert "undead" not in {content.kind for content in contents}
    assert any(content.text.endswith("0 metres)") for content in contents)
    assert (custom_ship.suites, custom_ship.ship.links) == (
        default_ship.suites,
        default_ship.ship.links,
    )


def test_the_built_in_tables_pass_as_a_users_file(tmp_path: Path) -> None:
    tables = msgspec.json.decode((DATA_DIRECTORY / "ship.json").read_bytes())
    text = "".join(
        f'[{name}]\ndice = "{table["dice"]}"\n'
        + "".join(
            f"[[{name}.rows]]\n"
            + "".join(f"{key} = {msgspec.json.encode(v).decode()}\n" for key, v in row.items())
            for row in table["rows"]
        )
        for name, table in tables.items()
    )
    assert load_ship_tables(write_table_file(tmp_path, text)) == load_ship_tables([])


def test_the_tables_of_layout_can_be_replaced(tmp_path: Path) -> None:
    text = """
        [Ship-Type]
        rows = [{ result = "Barge", size = 6 }]
        [room_type]
        dice = "D2"
        rows = [{ result = "Shrine", purpose = "library" }, "Hydroponics"]
        [connection_target]
        rows = [{ result = "Next", offset = 1 }]
        [connection_method]
        rows = ["door"]
    """
    ship = roll_ship(Brief(seed="a", rooms=8, as_written=True), write_table_file(tmp_path, text))[1]
    rooms = {(suite.rooms[0].name[:6], suite.rooms[0].purpose) for suite in ship.suites}
    assert rooms == {("Shrine", "library"), ("Hydrop", "hydroponics")}
    assert (ship.ship.type, [link.kind for link in ship.ship.links]) == ("Barge", ["doorway"] * 8)


def format_table(*row_texts: str, name: str = "tools", dice: str = "") -> str:
    head = f'dice = "{dice}"\n' if dice else ""
    return f"[{name}]\n{head}rows = [{', '.join(f'{{{row}}}' for row in row_texts)}]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds 0 tables"),
        ("[tools]\nrows = []", "tools.rows"),
        (format_table('roll="1-3", result="a"', dice="1d4"), "no row has 4"),
        (
            format_table('roll="1-3", result="a"', 'roll="3-4", result="b"', dice="d4"),
            "both have 3",
        ),
        (format_table('roll="1-5", result="a"', dice="1d4"), "is out of range"),
        (format_table('roll="1-66", result="a"', dice="d66"), "11 to 66"),
        (format_table('result="a"', dice="banana"), "not dice"),
        (format_table('result="a"', dice="1d0"), "not dice"),
        (format_table('result="a"', dice="0d6"), "or none"),
        (format_table('result="a"', dice="99d9999"), "over 1000 results"),
        (format_table('result="a", quantity="100d1000*99"'), "row 1.*out of range"),
        (format_table('result="a", quantity=-4'), "out of range"),
        (format_table('result="a", quantity=nan'), "quantity"),
        (format_table('result=" "'), "is empty"),
        (format_table('result="a", table="tools"'), "back to itself"),
        (format_table('result="a", table="equipment"'), "back to itself"),
        (format_table('result="a", table="clothign"'), "Did you mean clothing"),
        (format_table('result="a", table="room_type"'), "not a table of contents"),
        (format_table('result="a", table="clothing", quantity=2'), "leads to a table"),
        (format_table('result="a", kind="ghost"'), "kind"),
        (format_table('result="a", size=3'), "is not a column"),
        (format_table('result="a"', name="room_content"), "Did you mean room_contents"),
        (format_table('result="a"', name="ship_type"), "size"),
        (format_table('result="Zorb"', name="room_type"), "purpose"),
        (format_table('result="a"', name="connection_target"), "offset"),
        (format_table('result="Stairs"', name="connection_method"), "one deck"),
    ],
)
def test_errors_name_the_file(tmp_path: Path, text: str, message: str) -> None:
    with pytest.raises(InputError, match=f"mine.toml: .*{message}"):
        load_ship_tables(write_table_file(tmp_path, text))


def test_infeasible_connection_methods_are_rejected(tmp_path: Path) -> None:
    text = format_table('result="Lift up"', name="connection_method")
    text += format_table('result="Next", offset=1', name="connection_target")
    with pytest.raises(InputError, match="cannot keep to 2 decks"):
        roll_ship(Brief(seed="a", type="scout"), write_table_file(tmp_path, text))
