"""The promises that hold for every learner and oracle listed in `cases`."""
