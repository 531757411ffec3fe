"""Sites and an author's prose, typeset as a booklet or a pamphlet. Lengths are points."""
