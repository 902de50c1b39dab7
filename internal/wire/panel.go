package wire

// OpPanel starts the panel if need be, and returns its secret link. Only browserctl sends it.
const OpPanel Op = "panel"
