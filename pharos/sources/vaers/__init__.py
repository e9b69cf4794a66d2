"""The public files of the US Vaccine Adverse Event Reporting System."""
