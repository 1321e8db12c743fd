package service

import (
	"context"
	"time"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/store"
)

// Terms is what the sender of a change or a job asks for, beside the thing itself. The zero value is the usual.
type Terms struct {
	Key       *Key            // nil if the request is not to be remembered
	Wait      *time.Duration  // for a job; nil leaves it to the use case
	Condition *wire.Condition // on the model that is to change; nil if any version will do
	ReadOnly  bool            // the sender may change nothing
}

// receiptFunc gives the receipt of a change from the model after it, which is nil after a deletion.
type receiptFunc = func(after *model.Model) wire.Receipt

// commit is the one way in which a request changes a model. The change and the
// request's key are stored together. If another replica has taken a repeat of
// the request meanwhile, that one's receipt is returned.
func (s *Service) commit(
	ctx context.Context, terms Terms, name string, change edit.Edit, receipt receiptFunc,
) (wire.Receipt, error) {
	key, err := terms.Key.stored()
	if err != nil {
		return wire.Receipt{}, err
	}
	budget.Idle(ctx)
	result, err := s.store.Commit(ctx, store.Write{
		Model: name, Edit: terms.Condition.Guard(change), Key: key,
		Receipt: func(after *model.Model) []byte { return receipt(after).Stored() },
	})
	switch {
	case err != nil:
		return wire.Receipt{}, err
	case result.Repeated:
		return wire.OpenReceipt(result.Receipt)
	case result.After == nil:
		return receipt(nil), nil
	}
	return receipt(result.After.Model), nil
}

// checkCondition refuses a job before it starts if its condition fails already.
func (s *Service) checkCondition(ctx context.Context, condition *wire.Condition, name string) error {
	if condition == nil {
		return nil
	}
	p, err := s.store.Newest(ctx, name)
	switch {
	case err == nil:
		return condition.Check(p.Model)
	case model.CodeOf(err) == model.NotFound:
		return condition.Check(nil)
	}
	return err
}
