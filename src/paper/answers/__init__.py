"""The chapter on individual answers: its entrants, comparisons and figures."""
