package policy

// ExactPattern returns the pattern of one canonical host and port, without its subdomains.
func ExactPattern(host string, port int) Pattern { return Pattern{host: host, port: port, exact: true} }

// Host decides on a canonical host and a port by this layer alone.
func (l HostList) Host(host string, port int) Decision {
	return Policy{Only: []HostList{l}}.decideAllowlists(HostRequest{Host: host, Port: port})
}

// SecretInText describes the secret in a text that is about to be stored. That is one of the known secrets, or a whole
// token of a well-known shape. It returns "" if there is none.
func SecretInText(text string, known []string) string {
	readings := readingsOf(text)
	for _, secret := range known {
		if secretIn(readings, secret) {
			return "a password or a login's value"
		}
	}
	return tokenIn(readings, "")
}
