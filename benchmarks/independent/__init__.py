"""A second opinion on a finding, from mpmath and the library alone. Nothing here calls assay or shares its code."""
