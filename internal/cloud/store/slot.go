package store

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
)

// Slots reads the slots with some numbers, in the same order. It takes two calls for every ten.
func (s *Store) Slots(ctx context.Context, env record.Environment, numbers ...int) ([]record.Slot, error) {
	var turnNames, claimNames []string
	for _, number := range numbers {
		turnNames = append(turnNames, env.Turn(number))
	}
	turns, err := s.Get(ctx, turnNames...)
	if err != nil {
		return nil, err
	}
	slots := make([]record.Slot, len(numbers))
	for i, number := range numbers {
		turn, _ := record.Decode[record.Turn](turns[turnNames[i]].Value)
		slots[i], claimNames = record.Slot{Number: number, Turn: turn}, append(claimNames, env.Claim(number, turn.Count))
	}
	claims, err := s.Get(ctx, claimNames...)
	for i, name := range claimNames {
		slots[i].Claim = claimOf(claims[name], slots[i].Turn.Count)
	}
	return slots, err
}

// claimOf trusts nothing in a claim, which any pull request can write.
func claimOf(p Parameter, turn int64) record.Claim {
	claim, err := record.Decode[record.Claim](p.Value)
	isTakenOver := p.Version > 1 && !claim.Down // another name would get the preview's images, and its slot
	if err != nil || isTakenOver || claim.Turn != turn || record.CheckPreviewName(claim.Preview) != nil {
		claim = record.Claim{}
	}
	claim.Written = p.Modified
	return claim
}

// Claim takes a slot in its present turn, unless someone has. It reports whether it did.
func (s *Store) Claim(ctx context.Context, env record.Environment, slot record.Slot, preview string) (first bool, err error) {
	return s.putIfAbsent(ctx, claimInput(env, slot, record.Claim{Preview: preview}))
}

// Down asks the controller to end a slot's present turn.
func (s *Store) Down(ctx context.Context, env record.Environment, slot record.Slot, cleared bool) error {
	claim := record.Claim{Preview: cmp.Or(slot.Preview(), slot.Name()), Down: true, Cleared: cleared}
	_, err := s.put(ctx, claimInput(env, slot, claim))
	return err
}

func claimInput(env record.Environment, slot record.Slot, claim record.Claim) *ssm.PutParameterInput {
	claim.Turn = slot.Turn.Count
	return &ssm.PutParameterInput{
		Name: aws.String(env.Claim(slot.Number, claim.Turn)), Value: aws.String(claim.Encode()), AllowedPattern: aws.String(anyValue),
		Description: aws.String("Written by holdfast preview. The controller deletes it when it frees the slot."),
	}
}

// DeleteClaims removes the claims that slow commands have written for a slot's other turns. With all, it removes the present one's too.
func (s *Store) DeleteClaims(ctx context.Context, env record.Environment, slot record.Slot, all bool) error {
	in := &ssm.DeleteParametersInput{}
	for turn := range int64(record.ClaimNames) {
		if name := env.Claim(slot.Number, turn); all || name != env.Claim(slot.Number, slot.Turn.Count) {
			in.Names = append(in.Names, name)
		}
	}
	_, err := s.ssm.DeleteParameters(ctx, in)
	return err
}

// SetTurn writes the controller's record of a slot.
func (s *Store) SetTurn(ctx context.Context, env record.Environment, slot int, turn record.Turn) error {
	_, err := s.put(ctx, &ssm.PutParameterInput{
		Name: aws.String(env.Turn(slot)), Value: aws.String(turn.Encode()),
		Description: aws.String("Written by the Holdfast controller: how often a slot has been freed, and whether it is closing."),
	})
	return err
}
