"""Room attributes that depend on the purpose: name, module, security and capacity."""

from msgspec.structs import replace

from hullplan.editor.provenance import has_user_description
from hullplan.editor.site_editor import SiteEditor
from hullplan.model.errors import InputError
from hullplan.model.programme import ProgrammeRoom
from hullplan.model.site import Space
from hullplan.model.text import normalize_token
from hullplan.rules.connections import load_connection_catalogue
from hullplan.rules.room_types import NON_ROOM_PURPOSES, load_room_types
from hullplan.rules.rooms import create_room, load_all_purposes
from hullplan.storage.files import normalize_key

_SQUARES_PER_PERSON = {  # for a bed or a seat
    "barracks": 5,
    "dormitory": 6.5,
    "cabin": 10,
    "crew_cabins": 6,
    "passenger_cabins": 8,
    "stateroom": 14,
    "mess": 4,
}
_SERVICE_MODULE = "service"


def parse_purpose(editor: SiteEditor, text: str) -> str:
    """Return the purpose whose id or default room name is `text`, or raise InputError."""
    purpose_by_name = {
        normalize_token(definition.name): purpose
        for purpose, definition in reversed(load_all_purposes().items())
    }
    purpose = normalize_key(text)
    purpose = (
        purpose
        if purpose in editor.kits.kits
        else purpose_by_name.get(normalize_token(text), purpose)
    )
    editor.kits.get_kit(purpose)
    if purpose in NON_ROOM_PURPOSES:
        raise InputError(f"a room cannot be a {purpose}", "Choose another.", field="purpose")
    return purpose


def list_room_purposes(editor: SiteEditor) -> dict[str, str]:
    """Return the default room name of each purpose that a room may have."""
    room_purposes = sorted(editor.kits.kits.keys() - set(NON_ROOM_PURPOSES))
    return {purpose: create_default_room(editor, "", purpose).name for purpose in room_purposes}


def create_default_room(editor: SiteEditor, room_id: str, purpose: str) -> ProgrammeRoom:
    if purpose in load_all_purposes():
        return create_room(editor.site.brief.seed, room_id, purpose, 1)
    name = purpose.replace("_", " ").capitalize()  # a purpose that only the user's kit has
    return ProgrammeRoom(
        id=room_id, purpose=purpose, name=name, description="", zones=1, squares=24, security=1
    )


def compute_capacity(space: Space) -> int:
    """Return the number of beds or seats that fit in `space`, or 0 if its purpose has none."""
    squares_per_person = _SQUARES_PER_PERSON.get(space.purpose)
    return max(1, int(space.to_polygon().area / squares_per_person)) if squares_per_person else 0


def has_default_name(space: Space) -> bool:
    """Return whether the name of `space` only states its purpose, as in "North airlock"."""
    definition = load_all_purposes().get(space.purpose)
    default_names = [definition.name if definition else space.purpose]
    default_names += [
        row.title for row in load_room_types().values() if row.purpose == space.purpose
    ]
    link_rooms = load_connection_catalogue().rooms.values()
    default_names += [room.name for room in link_rooms if room.purpose == space.purpose]
    name = normalize_token(space.name.rstrip("0123456789"))
    sides = ("", "north", "east", "south", "west")
    return any(
        name == side + normalize_token(default_name)
        for default_name in default_names
        for side in sides
    )


def has_user_name(space: Space) -> bool:
    return "name" in space.user_fields or not has_default_name(space)


def choose_module(editor: SiteEditor, purpose: str, module: str = _SERVICE_MODULE) -> str:
    """Return the module for a room with `purpose`, preferring its current `module` if suitable."""
    if editor.policy.has_fixed_modules or module in ("annex", ""):
        return module
    suitable_modules = editor.policy.list_modules(purpose, module)
    return module if module in suitable_modules else next(iter(suitable_modules), _SERVICE_MODULE)


def change_purpose(editor: SiteEditor, space: Space, purpose: str) -> Space:
    """Return `space` with `purpose`, keeping a name and a description that the user wrote."""
    default_room, module = (
        create_default_room(editor, space.id, purpose),
        choose_module(editor, purpose, space.module),
    )
    new_space = replace(
        space,
        purpose=purpose,
        name=space.name if has_user_name(space) else default_room.name,
        description=space.description if has_user_description(space) else default_room.description,
        module=module,
        security=space.security
        if module == space.module
        else editor.policy.get_default_security(module, purpose),
    )
    return replace(new_space, people=compute_capacity(new_space))
