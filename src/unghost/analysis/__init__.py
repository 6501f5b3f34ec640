"""The audit, its controls and the comparison, as typed results."""
