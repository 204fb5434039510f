package sqlstore

import "context"

func (s *sqlStore) ClearStop(ctx context.Context, id, owner string) error {
	return s.exec(ctx, `UPDATE graphc_runs SET stop = 0 WHERE id = $1 AND owner = $2`, id, owner)
}
