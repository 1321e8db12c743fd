package budget

import "context"

// Gather is Grow for memory that piles up while a body arrives. Many such bodies could fill the
// pool between them, with none complete. So once half of it is taken, one account leads and has the
// other half until it is closed, and the rest wait here, where they keep nobody else waiting.
func (r *Reservation) Gather(ctx context.Context, bytes int64) error {
	turn := turnOf(ctx)
	if turn == nil {
		return nil
	}
	for {
		relief := turn.account.pool.memory.crowded(turn.account, bytes)
		if relief == nil {
			return r.Grow(ctx, bytes)
		}
		Idle(ctx)
		select {
		case <-relief:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// crowded returns nil if the account may gather more, or else a channel that closes when it should ask again.
func (m *memory) crowded(account *Account, bytes int64) <-chan struct{} {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if account == m.leader || account.class == Spare || charge(account.held) == 0 {
		return nil
	}
	shared := m.reserved + bytes
	for spare := range m.spare { // which gives way
		shared -= charge(spare.held)
	}
	if m.leader != nil {
		shared -= charge(m.leader.held)
	}
	if shared <= m.limits.Bytes/2 {
		return nil
	}
	if m.leader == nil {
		m.leader = account
		m.relieve()
		return nil
	}
	if m.relief == nil {
		m.relief = make(chan struct{})
	}
	return m.relief
}

func (m *memory) relieve() {
	if m.relief != nil {
		close(m.relief)
		m.relief = nil
	}
}
