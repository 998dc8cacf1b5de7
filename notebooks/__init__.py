"""The course. ``fhlib lab`` copies these notebooks into a folder of your own."""
