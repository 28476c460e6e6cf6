"""The smooth monotone model of the labels, which both the predictor and the suspects rest on."""
