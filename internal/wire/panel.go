package wire

// OpPanel starts the panel if necessary, and returns its secret link. Only browserctl sends it.
const OpPanel Op = "panel"
