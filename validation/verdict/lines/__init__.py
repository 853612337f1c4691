"""Tests any model's draws by their exact conditionals along lines."""
