"""A least-recently-used cache of sites, keyed by the hash of their files."""

from collections import OrderedDict
from typing import NamedTuple

from hullplan.model.errors import InputError
from hullplan.model.site import Site
from hullplan.pipeline.loading import validate_structure
from hullplan.storage.site_file import decode_site, encode_site
from hullplan.storage.staging import compute_sha256

MAX_CACHED_SITES = 40
MAX_CACHE_BYTES = 100_000_000


class SiteNotCachedError(InputError):
    """The site is not in the cache. The page responds by uploading it again."""


class CachedSite(NamedTuple):
    """A site, its encoded file, and the id derived from that file."""

    id: str
    site: Site
    file: bytes


class SiteCache:
    """Recently used sites, limited by count and by total file size."""

    def __init__(self) -> None:
        self._entries: OrderedDict[str, CachedSite] = OrderedDict()

    def add_site(self, site: Site) -> CachedSite:
        file = encode_site(site)
        entry = CachedSite(compute_sha256(file)[:32], site, file)
        self._entries[entry.id] = entry
        self._entries.move_to_end(entry.id)
        while len(self._entries) > MAX_CACHED_SITES or (
            len(self._entries) > 1 and self._compute_total_bytes() > MAX_CACHE_BYTES
        ):
            self._entries.popitem(last=False)
        return entry

    def add_site_file(self, content: bytes) -> CachedSite:
        """Decode, validate and cache a site file. The page adds the file name to any error."""
        return self.add_site(validate_structure(decode_site(content, None), None))

    def get_site(self, site_id: str) -> CachedSite:
        if site_id not in self._entries:
            raise SiteNotCachedError("the studio no longer has that site", "Open it again.")
        self._entries.move_to_end(site_id)
        return self._entries[site_id]

    def _compute_total_bytes(self) -> int:
        return sum(len(entry.file) for entry in self._entries.values())
