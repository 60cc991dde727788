"""Helpers shared by the design tests."""


def get_causes(error):
    """Return the cause of `error` by contrast ID; the key is None for an error of the whole file."""
    errors = error.details.get("errors", {None: error})
    return {contrast_id: nested.cause for contrast_id, nested in errors.items()}
