"""Internal: the rules of any language whose numbers the Unicode CLDR spells out."""
