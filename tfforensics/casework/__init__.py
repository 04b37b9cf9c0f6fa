"""One function for each analysis: photos in, frozen results out."""
