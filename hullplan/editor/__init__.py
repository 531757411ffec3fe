"""Edit operations on a finished site. An edit that would make the site invalid is rejected."""
