"""Where the book's outputs are kept, from the top of the checkout."""

# Tracked by Git, and written only by `make publish`.
FROZEN = "book/_freeze"
DATA = "data"
RESULTS = "data/results"

# Ignored by Git.
SITE = "_build/html"
DRAFTS = "_build/drafts"  # the outputs of chapters that have run here, until they are published
GENERATED = "_build/generated"  # the computed data files that the chapters read
EMPTY_CACHE = "_build/recompute"  # replaces the user's cache until a recomputation is published
