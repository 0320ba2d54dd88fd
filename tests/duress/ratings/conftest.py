from tests.support.rating_site import annotate  # noqa: F401
