from tests.support.browser import browser, tabs  # noqa: F401
from tests.support.rating_site import annotate  # noqa: F401
