"""The experiments of Teutsch and Krüger (2015), on the labelled clips and with the stages of the product."""
