package orders

import "errors"

const (
	bulkFrom         = 10
	freeShippingFrom = 5000
	shippingFee      = 499
)

var ErrCoupon = errors.New("unknown coupon")

// coupons are in percent.
var coupons = map[string]int{"WELCOME": 5, "SPRING": 20}

type Bill struct {
	Goods    int `json:"goods"`
	Shipping int `json:"shipping"`
	Total    int `json:"total"`
}

func Price(unit, quantity int, coupon string) (Bill, error) {
	goods := unit * quantity
	if quantity >= bulkFrom {
		goods -= goods / 10
	}
	if coupon != "" {
		percent, known := coupons[coupon]
		if !known {
			return Bill{}, ErrCoupon
		}
		goods -= goods * percent / 100
	}
	shipping := shippingFee
	// What counts is the price after discounts.
	if goods >= freeShippingFrom {
		shipping = 0
	}
	return Bill{goods, shipping, goods + shipping}, nil
}
