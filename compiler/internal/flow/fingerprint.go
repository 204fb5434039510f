package flow

// A fingerprint is a 128-bit hash of a set. It is the sum of the hashes of the
// members, so that adding or removing one takes constant time.
type fingerprint [2]uint64

func hash(a, b int) fingerprint {
	return fingerprint{uint64(a), uint64(b)}.mixed() //nolint:gosec // only the bits matter
}

func (f fingerprint) plus(g fingerprint) fingerprint { return fingerprint{f[0] + g[0], f[1] + g[1]} }

func (f fingerprint) negated() fingerprint { return fingerprint{-f[0], -f[1]} }

// mixed hashes a set so that it can be a member of another.
func (f fingerprint) mixed() fingerprint {
	low := scramble(f[0] + scramble(f[1]))
	return fingerprint{low, scramble(f[1] + low)}
}

// scramble is a step of the SplitMix64 generator.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
