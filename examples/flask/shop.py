"""A print shop: customers sign in, order prints, pay and upload their artwork. It keeps its data in memory."""

import logging
import secrets
from dataclasses import dataclass

from flask import Flask, abort, flash, redirect, render_template, request, url_for
from flask_login import LoginManager, UserMixin, current_user, login_required, login_user, logout_user
from flask_wtf import CSRFProtect
from werkzeug.security import check_password_hash, generate_password_hash

import payments

PRICES = {"postcard": 150, "poster": 1200}  # in cents
MAX_QUANTITY = 100
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"

logging.getLogger("werkzeug").setLevel(logging.WARNING)  # a line for each request would bury the errors
app = Flask(__name__)
app.config.update(SECRET_KEY=secrets.token_hex(), SESSION_COOKIE_SAMESITE="Lax", MAX_CONTENT_LENGTH=1 << 20)
csrf = CSRFProtect(app)
logins = LoginManager(app)
logins.login_view = "login"


@dataclass
class Customer(UserMixin):
    id: str
    password_hash: str


@dataclass
class Order:
    id: str
    customer: str
    product: str
    quantity: int
    paid: bool = False
    artwork: bytes = b""

    @property
    def total(self):
        return PRICES[self.product] * self.quantity


# Few rounds, as these accounts guard nothing and every run of a scenario signs in.
customers = {name: Customer(name, generate_password_hash("dummy-password", "pbkdf2:sha256:1000")) for name in ("ann", "bob")}
orders = {}
logins.user_loader(customers.get)


@app.template_filter()
def euros(cents):
    return f"€{cents / 100:.2f}"


def own_order(order_id):
    order = orders.get(order_id)
    if order is None or order.customer != current_user.id:
        abort(404)
    return order


@app.get("/health")
def health():
    return "ok"


@app.route("/login", methods=["GET", "POST"])
def login():
    if request.method != "POST":
        return render_template("login.html")
    customer = customers.get(request.form["name"])
    if customer is None or not check_password_hash(customer.password_hash, request.form["password"]):
        flash("Wrong name or password.")
        return render_template("login.html"), 401
    login_user(customer)
    return redirect(url_for("catalogue"))


@app.post("/logout")
def logout():
    logout_user()
    return redirect(url_for("login"))


@app.get("/")
@login_required
def catalogue():
    return render_template("catalogue.html", prices=PRICES)


@app.post("/orders")
@login_required
def place_order():
    product, quantity = request.form["product"], request.form.get("quantity", 0, type=int)
    if product not in PRICES or not 1 <= quantity <= MAX_QUANTITY:
        abort(422)
    order = Order(secrets.token_hex(8), current_user.id, product, quantity)
    if not payments.charge(order.id, order.total):
        flash("The payment was declined.")
        return render_template("catalogue.html", prices=PRICES), 402
    orders[order.id] = order
    return redirect(url_for("show_order", order_id=order.id))


@app.get("/orders/<order_id>")
@login_required
def show_order(order_id):
    return render_template("order.html", order=own_order(order_id))


@app.post("/orders/<order_id>/artwork")
@login_required
def upload_artwork(order_id):
    order, image = own_order(order_id), request.files["artwork"].read()
    if not image.startswith(PNG_SIGNATURE):
        flash("The artwork must be a PNG image.")
        return render_template("order.html", order=order), 415
    order.artwork = image
    return redirect(url_for("show_order", order_id=order.id))


@app.get("/orders/<order_id>/artwork")
@login_required
def show_artwork(order_id):
    return own_order(order_id).artwork or abort(404), {"Content-Type": "image/png"}


@app.post("/webhooks/payments")
@csrf.exempt
def payment_settled():
    if not payments.is_signed(request.get_data(), request.headers.get("X-Signature", "")):
        abort(401)
    order = orders.get(request.json["reference"]) or abort(404)
    order.paid = True
    return "", 204
