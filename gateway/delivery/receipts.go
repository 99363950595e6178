package delivery

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"parley/channels"
	"parley/store"
)

// partID is the Outgoing.ID of the part in hand: send, part and nonce.
func partID(send store.Send) string {
	return strconv.FormatInt(send.ID, 10) + "." + strconv.Itoa(send.Part) + "." + send.Nonce
}

// Report records a provider's later word on a send. The nonce in its id proves
// that it concerns the present attempt, and comes from someone who received it.
func (s *Sender) Report(ctx context.Context, receipt channels.Receipt) error {
	number, rest, _ := strings.Cut(receipt.SendID, ".")
	_, nonce, _ := strings.Cut(rest, ".")
	id, _ := strconv.ParseInt(number, 10, 64) // any other id matches no send
	return s.db.Write(ctx, func(tx *store.Tx) error {
		send, err := tx.Send(id)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err != nil || send.Channel != s.channel || !strings.EqualFold(send.Nonce, nonce) {
			return err
		}
		if receipt.Failure == nil {
			return tx.SaveReceipt(send, store.Delivered, "")
		}
		if receipt.Failure.Class == channels.Unsubscribed {
			if err := tx.OptOut(send.Channel, send.To.To, time.Now()); err != nil {
				return err
			}
		}
		return tx.SaveReceipt(send, store.Failed, s.courier.Load().opts.Redact(receipt.Failure.Error()))
	})
}
