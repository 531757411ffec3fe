"""Random room lists that resemble those that referees write."""

import random

from hullplan.model.base import create_rng

# Related rooms: the main room, then those that may be entered through it or adjoin it.
ROOM_GROUPS = [
    ["Canteen", "Kitchen", "Freezer", "Bar"],
    ["Infirmary", "Surgery", "Morgue", "Doctor's office"],
    ["Main lab", "Specimen room", "Server room", "Decon"],
    ["Security post", "Holding cells", "Armoury"],
    ["Reactor", "Switch room", "Pump room"],
    ["Cargo hold", "Workshop", "Parts store"],
    ["Control room", "Radio room", "Briefing room"],
    ["Crew quarters", "Showers", "Laundry"],
    ["Lounge", "Gym", "Chapel"],
    ["Hangar", "Fuel store"],
    ["Airlock", "Suit store"],
    ["Greenhouse", "Seed store"],
]
SECRET_ROOM_NAMES = ["Vault", "Hidden lab", "Smugglers' cache"]


def create_random_room_list(seed, min_rooms=6, max_rooms=20):
    """Return a room list for `seed`.

    Many rooms have an adjacency constraint, some have a size or a key, and one or two are secret.
    """
    rng: random.Random = create_rng(str(seed), "plot")
    room_count, rooms = rng.randint(min_rooms, max_rooms), []
    secret_names = rng.sample(SECRET_ROOM_NAMES, rng.choice((1, 1, 2)))
    for group in rng.sample(ROOM_GROUPS, len(ROOM_GROUPS)):
        names = group[: rng.randint(1, len(group))][: room_count - len(secret_names) - len(rooms)]
        for index, name in enumerate(names):
            rooms.append(room := {"name": name})
            if index and rng.random() < 0.8:
                target_name = rng.choice([names[0], *names[:index]])
                room[rng.choice(("through", "next_to"))] = target_name
            if rng.random() < 0.2:
                room["size"] = rng.choice(("small", "large"))
    for name in secret_names:
        constraint = {rng.choice(("through", "through", "next_to")): rng.choice(rooms)["name"]}
        rooms.append({"name": name, "secret": True, **(constraint if rng.random() < 0.8 else {})})
    for room, key in zip(rng.sample(rooms, 3), rng.sample(range(1, 21), 3), strict=True):
        room["key"] = key
    return rooms
