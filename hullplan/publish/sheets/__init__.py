"""Map sheets, the pages of a site's PDF, and contact sheets."""
