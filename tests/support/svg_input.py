import pytest


@pytest.fixture
def require_cairo():
    try:
        import cairosvg  # noqa: F401
    except OSError:
        pytest.skip("needs the Cairo library")


def build_svg(body, size='width="20in" height="12in" viewBox="-2.5 -1.25 20 12"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>'
