"""Questions about data and models, each answered with a plain result object."""
