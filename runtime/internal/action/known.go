package action

// KnownSecrets masks those of the secrets that are set here. It is for showing a
// stored run, whose results are masked already, but whose inputs and answers are not.
func KnownSecrets(names []string, lookup func(name string) string) *Secrets {
	s := new(Secrets)
	for _, name := range names {
		s.Learn(lookup(name))
	}
	return s
}
