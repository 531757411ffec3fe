"""Build a `Manuscript` from a zine's configuration, sites, texts and images."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, cast

from msgspec.structs import replace

from hullplan.fonts import load_font_set, normalize_display_text
from hullplan.fonts.coverage import validate_characters
from hullplan.key.markdown import escape_markdown
from hullplan.key.passages import build_passage_sections
from hullplan.kinds import SiteKind, get_site_kind
from hullplan.model.errors import InputError, format_suggestion
from hullplan.model.site import Level, Site
from hullplan.model.text import match_choice, normalize_token, split_list_option
from hullplan.model.view import create_view
from hullplan.pipeline.config_files import add_error_context
from hullplan.pipeline.generation.generator import collect_site_symbols
from hullplan.pipeline.generation.postprocess import remove_damage
from hullplan.pipeline.zine_config import (
    GENERATED_PARTS,
    MAX_TEXT_BYTES,
    TEXT_SUFFIXES,
    ZineConfig,
    ZineSiteConfig,
    resolve_image_path,
)
from hullplan.publish.zine.briefing import generate_arrival_text, generate_briefing
from hullplan.publish.zine.manuscript import (
    OMISSIBLE_PARTS,
    Article,
    Chapter,
    GeneratedPart,
    Manuscript,
)
from hullplan.publish.zine.prose import (
    Heading,
    Paragraph,
    Prose,
    ProseNode,
    TextSpans,
    create_run_in_paragraph,
)
from hullplan.publish.zine.references import RoomLinker, RoomReferenceResolver, format_room_anchor
from hullplan.publish.zine.source.images import PICTURE_SUFFIXES, read_picture
from hullplan.publish.zine.source.markdown import MarkdownReader
from hullplan.render.drawing import Picture
from hullplan.storage.files import read_text, resolve_relative_file
from hullplan.themes import load_theme

MAX_TOTAL_CHARACTERS = 2_000_000  # in all of a zine's texts, counted as often as they are printed
MAX_PICTURES = 100
# The names in `omit` of the key's computed sections, by topic. They are valid for any site.
_OMIT_NAMES = {
    "condition": "condition",
    "keycards": "keycards",
    "distances": "distances",
    "tactics": "hunting ground",
}
_MAX_ROOM_PLANS = 150  # with more, the key has too many pages to staple
_URL_PATTERN = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.IGNORECASE)


def build_manuscript(zine: ZineConfig, sites: Mapping[str, Site]) -> Manuscript:
    return _ManuscriptBuilder(zine, sites).build_manuscript()


class _ManuscriptBuilder:
    """Reads and validates the parts of one zine."""

    def __init__(self, zine: ZineConfig, sites: Mapping[str, Site]) -> None:
        self.zine, self.options, self.sites = zine, zine.options, sites
        self.theme = load_theme(zine.options.theme)
        self.fonts = load_font_set(self.theme.fonts)
        self.levels: dict[str, tuple[Level, ...]] = {}
        if self.options.level and len(sites) > 1:
            fix = "Put it in the [[site]] table that it is meant for."
            raise InputError("cannot apply to several sites", fix, field="level")
        for config in zine.sites:
            with add_error_context(zine.path, config.label):
                self.levels[config.id] = _select_levels(
                    sites[config.id], self.options.level or config.options.level
                )
        self.resolver = RoomReferenceResolver(
            self.levels, {id: site.name for id, site in sites.items()}
        )
        self._read_picture = functools.cache(read_picture)
        self._character_count = 0

    def build_manuscript(self) -> Manuscript:
        front, options = self.zine.front_matter, self.options
        chapters = {}
        for config in self.zine.sites:
            with add_error_context(self.zine.path, config.label):
                chapters[config.id] = self._build_chapter(config)
        first = next(iter(chapters.values()))
        title = normalize_display_text(front.title or "").strip() or first.view.name
        subtitle = front.subtitle
        if subtitle is None:
            facts = (*first.player_view.facts[:1], "Ready to play")
            subtitle = "  /  ".join(facts) if len(chapters) == 1 else f"{len(chapters)} sites"
        author = front.author or ""
        for field, text in (("title", title), ("subtitle", subtitle), ("author", author)):
            self.fonts.require_glyphs(text, field)
        art_theme = options.art_theme or ("deck" if self.theme.name == "ink" else options.theme)
        return Manuscript(
            title=title,
            subtitle=subtitle,
            author=author,
            blurb=self._build_blurb(chapters),
            paper=cast(
                Literal["a4", "letter"], match_choice(options.paper, ("a4", "letter"), "paper")
            ),
            theme=self.theme,
            art_theme=load_theme(art_theme),
            parts=tuple(self._iter_parts(chapters)),
            cover=self._resolve_cover(front.cover, chapters) if front.cover else first,
            back_cover=self._load_image_by_name(front.back_cover, "back_cover")
            if front.back_cover
            else None,
            copyright=self._read_prose(front.copyright, "copyright") if front.copyright else (),
            pages=options.pages,
            source_names=options.source_names,
        )

    def _build_chapter(self, config: ZineSiteConfig) -> Chapter:
        site = self.sites[config.id]
        validate_characters(replace(site, levels=self.levels[config.id]), self.fonts)
        self.fonts.require_glyphs(config.options.subtitle or "", "subtitle")
        kind = get_site_kind(site.programme.kind)
        if not self.options.source_names:
            site = kind.generator.remove_source_names(site)
        symbols = collect_site_symbols(site)
        view = create_view(site, "gm", symbols)
        levels = tuple(view.get_level(level.id) for level in self.levels[config.id])
        sections = build_passage_sections(view)
        all_sections = (
            p.section for other_site in self.sites.values() for p in other_site.programme.passages
        )
        section_names = {
            title: _OMIT_NAMES.get(section.topic) or _format_omit_name(title)
            for title, section in sections.items()
        }
        valid_names = (
            *OMISSIBLE_PARTS,
            *_OMIT_NAMES.values(),
            *map(_format_omit_name, all_sections),
        )
        omit = {
            match_choice(token, valid_names, "omit")
            for token in split_list_option(config.options.omit)
        }
        omit |= {
            match_choice(token, (*valid_names, *GENERATED_PARTS), "omit")
            for token in split_list_option(self.options.omit)
        }
        if (
            sum(space.key is not None for level in levels for space in level.spaces)
            > _MAX_ROOM_PLANS
        ):
            omit.add("plans")
        prose = (
            self._read_prose(config.options.text, "text", config.id) if config.options.text else ()
        )
        text, room_texts = _split_room_texts(
            prose, {format_room_anchor(config.id, s.id) for v in levels for s in v.spaces}
        )
        if not text and "briefing" not in omit:
            text = self._create_reader(None, config.id).parse_text(generate_briefing(site, levels))
        ids = [level.id for level in levels]
        player_view, intact = create_view(site, "player", symbols), remove_damage(site)
        # Where every level is secret, the rooms are shown with nothing marked in them.
        views = (
            create_view(site, "reveal", symbols) if secret else player_view
            for secret in (False, True)
        )
        art_view = next(
            (
                candidate
                for candidate in views
                if any(lv.id in ids and lv.spaces for lv in candidate.levels)
            ),
            None,
        )
        if not art_view:
            fix = "Pick another level, or give it a way in that is not secret."
            raise InputError("players can reach no room to be pictured", fix, field="level")
        return Chapter(
            id=config.id,
            has_close_ups=kind.has_close_ups,
            opens_with_whole_site=kind.opens_with_whole_site,
            credit=_build_credit(kind, self.options.source_names),
            facts=view.facts if config.options.subtitle is None else (config.options.subtitle,),
            view=view,
            player_view=player_view,
            intact_view=create_view(intact, "player", collect_site_symbols(intact))
            if site.is_ruined
            else None,
            art_view=art_view,
            room_linker=RoomLinker(config.id, levels),
            levels=levels,
            passages={}
            if "passages" in omit
            else {
                title: sections[title] for title, name in section_names.items() if name not in omit
            },
            text=text,
            room_texts=room_texts,
            maps={
                match_choice(k, ids, "maps"): self._load_image_by_name(v, "maps")
                for k, v in config.maps.items()
            },
            omit=frozenset(omit),
        )

    def _iter_parts(
        self, chapters: Mapping[str, Chapter]
    ) -> Iterator[Chapter | Article | Picture | GeneratedPart]:
        order = self.zine.front_matter.order or (
            "contents",
            "legend",
            *chapters,
            "handouts",
            "credits",
        )
        omitted = set(map(normalize_token, split_list_option(self.options.omit)))
        seen: list[str] = []
        for name in order:
            suffix = Path(name).suffix.lower()
            if suffix in TEXT_SUFFIXES:
                yield Article(self._read_prose(name, "order"))
            elif suffix in PICTURE_SUFFIXES:
                yield self._load_image_by_name(name, "order")
            else:
                name = match_choice(name, (*chapters, *GENERATED_PARTS), "order")
                if name in seen and name != "notes":
                    raise InputError(f'"{name}" is listed twice', "Keep one.", field="order")
                seen.append(name)
                if name in chapters or name not in omitted:
                    yield chapters.get(name) or cast(GeneratedPart, name)
        if missing := [name for name in chapters if name not in seen]:
            fix = "Add it, or remove its [[site]] table."
            raise InputError(f'the site "{missing[0]}" is left out', fix, field="order")

    def _resolve_cover(self, name: str, chapters: Mapping[str, Chapter]) -> Chapter | Picture:
        if Path(name).suffix.lower() in PICTURE_SUFFIXES:
            return self._load_image_by_name(name, "cover")
        return chapters[match_choice(name, chapters, "cover")]

    def _build_blurb(self, chapters: Mapping[str, Chapter]) -> Prose:
        blurb = self.zine.front_matter.blurb
        if blurb is None:
            sites = [replace(site, name=_truncate_name(site.name)) for site in self.sites.values()]
            lines = [
                f"**{escape_markdown(_truncate_name(v.name))}.** "
                f"{escape_markdown(', '.join(v.facts).capitalize())}."
                for v in [chapter.player_view for chapter in chapters.values()][:6]
            ]
            if len(sites) == 1 and not self.zine.sites[0].options.text:
                lines = [f"*{generate_arrival_text(sites[0])}*"]
            tagline = "Mapped to the last locker and keyed room by room: open it and play."
            blurb = "\n\n".join([*lines, tagline])
        try:
            return self._create_reader(self.zine.path, None).parse_text(blurb)
        except InputError as error:
            raise InputError(
                error.problem, error.fix, error.file, f"blurb: {error.field}"
            ) from None

    def _read_prose(self, name: str, field: str, current_site: str | None = None) -> Prose:
        path = self._resolve_existing_file(name, field)
        text = read_text(path, MAX_TEXT_BYTES)
        self._character_count += len(text)
        if self._character_count > MAX_TOTAL_CHARACTERS:
            problem = f"takes the zine's texts over {MAX_TOTAL_CHARACTERS:,} characters"
            raise InputError(problem, "Split it into several zines.", path)
        return self._create_reader(path, current_site).parse_text(text)

    def _create_reader(self, file: Path | None, current_site: str | None) -> MarkdownReader:
        def resolve_reference(reference: str) -> TextSpans:
            return self.resolver.resolve_reference(reference, current_site)

        def load_image(name: str) -> Picture:
            if _URL_PATTERN.match(name):
                fix = "Save the picture in the zine's directory, and give its file name."
                raise InputError(f'"{name[:60]}" is a URL, and URLs are not fetched', fix)
            return self._load_image(
                resolve_image_path(self.zine.path, file or self.zine.path, name)
            )

        return MarkdownReader(file, self.fonts, resolve_reference, load_image)

    def _resolve_existing_file(self, name: str, field: str) -> Path:
        path = resolve_relative_file(self.zine.path, name, field)
        if not path.is_file():
            files = sorted(p.name for p in path.parent.glob("*") if p.suffix == path.suffix)
            fix = format_suggestion(path.name, files) if files else "Check its name."
            raise InputError(f'there is no file "{name}"', fix, self.zine.path, field)
        return path

    def _load_image_by_name(self, name: str, field: str) -> Picture:
        return self._load_image(self._resolve_existing_file(name, field))

    def _load_image(self, path: Path) -> Picture:
        picture = self._read_picture(path)
        if self._read_picture.cache_info().currsize > MAX_PICTURES:
            raise InputError(f"the zine has over {MAX_PICTURES} pictures", "Use fewer.")
        return picture


def _truncate_name(name: str) -> str:
    """Truncate `name` so that the generated blurb always fits the cover."""
    return name if len(name) <= 40 else f"{name[:39].rstrip()}…"


def _build_credit(kind: SiteKind, include_names: bool) -> Paragraph | None:
    """Credit the source of `kind`'s tables; with `include_names`, for its names too."""
    if not (source := kind.table_source):
        return None
    borrowed = source.borrowed + (source.borrowed_names if include_names else "")
    return create_run_in_paragraph(
        source.heading, f"{source.citation} From its tables come {borrowed}."
    )


def _format_omit_name(section: str) -> str:
    """Return the text before any comma in `section`, since option lists are split at commas."""
    return section.partition(",")[0].lower()


def _select_levels(site: Site, requested: Sequence[str]) -> tuple[Level, ...]:
    """Return the `requested` levels, or by default all but the vents, which the floor maps show."""
    levels = {level.id: level for level in site.levels}
    names = dict.fromkeys(
        match_choice(token, levels, "level") for token in split_list_option(requested)
    )
    return tuple(map(levels.__getitem__, names)) or tuple(
        level for level in site.levels if level.kind != "vents"
    )


def _split_room_texts(prose: Prose, room_anchors: set[str]) -> tuple[Prose, dict[str, Prose]]:
    """Split `prose` into the site's introduction and the text of each room, by anchor.

    A heading that is only a room reference starts that room's text, which ends at the next heading
    of its rank. Other headings are demoted, because the site's name is the only one of rank 1.
    """
    texts: dict[str, list[ProseNode]] = {"": []}
    room, rank = "", 0
    for node in prose:
        if isinstance(node, Heading):
            spans = [span for span in node.spans if span.text.strip()]
            if len(spans) == 2 and spans[0].room_anchor in room_anchors:
                room, rank = spans[0].room_anchor, node.rank
                texts.setdefault(room, [])
                continue
            room = room if node.rank > rank else ""
            node = replace(node, rank=max(node.rank, 3 if room else 2))
        texts[room].append(node)
    return tuple(texts.pop("")), {room: tuple(text) for room, text in texts.items()}
