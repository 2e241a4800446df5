package shop

// Refund returns what is left of a payment, and the status to answer with.
func Refund(user, owner string, paid, amount int) (left, status int) {
	if user != owner {
		return paid, 403
	}
	if amount > paid {
		return paid, 422
	}
	return paid - amount, 200
}

// Shipping is free for large orders.
func Shipping(total int) int {
	if total >= 50 {
		return 0
	}
	return 5
}
