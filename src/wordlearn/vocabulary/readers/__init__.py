"""The parts of `vocabulary.read`: users' word checklists, in each layout that they come in."""
