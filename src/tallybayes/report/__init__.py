"""Results as figures and as one HTML page, in English or Chinese."""
