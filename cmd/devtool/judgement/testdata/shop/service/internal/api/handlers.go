package api

import (
	"strconv"

	"example.com/shop/internal/auth"
	"example.com/shop/internal/catalog"
	"example.com/shop/internal/orders"
)

type credentials struct{ Email, Password string }

func (s *server) register(c call) error {
	var account credentials
	if err := c.read(&account); err != nil {
		return err
	}
	user, err := s.users.Register(account.Email, account.Password, auth.Customer)
	if err != nil {
		return err
	}
	return c.reply(201, user)
}

func (s *server) login(c call) error {
	var given credentials
	if err := c.read(&given); err != nil {
		return err
	}
	token, err := s.users.Login(given.Email, given.Password)
	if err != nil {
		return err
	}
	return c.reply(200, map[string]string{"token": token})
}

func (s *server) logout(c call) error {
	s.users.Logout(c.token())
	return c.reply(200, "bye")
}

func (s *server) listProducts(c call) error {
	limit, err := c.number("limit", 20, 1, 50)
	if err != nil {
		return err
	}
	offset, err := c.number("offset", 0, 0, 1000000)
	if err != nil {
		return err
	}
	page, total := s.products.Search(c.r.URL.Query().Get("q"), offset, limit)
	c.w.Header().Set("X-Total-Count", strconv.Itoa(total))
	return c.reply(200, page)
}

func (s *server) getProduct(c call) error {
	product, err := s.products.Get(c.id())
	if err != nil {
		return err
	}
	c.w.Header().Set("Cache-Control", "public, max-age=30")
	return c.reply(200, product)
}

func (s *server) addProduct(c call) error {
	draft := catalog.Product{Category: "general"}
	if err := c.read(&draft); err != nil {
		return err
	}
	added, err := s.products.Add(draft)
	if err != nil {
		return err
	}
	return c.reply(201, added)
}

func (s *server) restock(c call) error {
	var delivery struct{ Count int }
	if err := c.read(&delivery); err != nil {
		return err
	}
	if err := s.products.Adjust(c.id(), delivery.Count); err != nil {
		return err
	}
	return c.reply(200, "restocked")
}

func (s *server) placeOrder(c call) error {
	var wanted struct {
		Product, Quantity int
		Coupon            string
	}
	if err := c.read(&wanted); err != nil {
		return err
	}
	placed, err := s.orders.Place(c.user, wanted.Product, wanted.Quantity, wanted.Coupon)
	if err != nil {
		return err
	}
	c.w.Header().Set("Location", "/orders/"+strconv.Itoa(placed.ID))
	return c.reply(201, placed)
}

func (s *server) listOrders(c call) error {
	return c.reply(200, s.orders.List(c.user))
}

func onOrder(act func(auth.User, int) (orders.Order, error)) handler {
	return func(c call) error {
		order, err := act(c.user, c.id())
		if err != nil {
			return err
		}
		return c.reply(200, order)
	}
}
