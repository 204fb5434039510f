package sched

// Answered returns the ids of the open questions for which the machine has been shown a letter.
func (m *Machine) Answered() (ids []string) {
	for _, q := range m.openQuestions() {
		if m.hasLetter(q.spot(), q) {
			ids = append(ids, q.asked.ID)
		}
	}
	return ids
}
