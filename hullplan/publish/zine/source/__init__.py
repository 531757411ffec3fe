"""Read the author's Markdown and images, and redact sites, for a zine."""
