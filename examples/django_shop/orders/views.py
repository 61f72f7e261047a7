from uuid import UUID

from django import forms
from django.db import IntegrityError, transaction
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_POST

import statelayer
from orders.models import Order
from statelayer.integrations.django import within


class OrderForm(forms.Form):
    cents = forms.IntegerField(min_value=1, max_value=1_000_000)


@require_POST
def place_order(request: HttpRequest, order_id: UUID) -> JsonResponse:
    form = OrderForm(request.POST)
    if not form.is_valid():
        return JsonResponse(form.errors, status=400)
    try:
        with transaction.atomic():
            order = Order.objects.create(id=order_id, cents=form.cleaned_data["cents"])
            within().write(f"/orders/{order.id}/placed", {"cents": order.cents}, expected_version=0)
    except (IntegrityError, statelayer.Conflict):
        return JsonResponse({"detail": "This order has been placed already."}, status=409)
    return JsonResponse({"id": order.id}, status=201)
