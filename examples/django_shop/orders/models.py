from django.db import models


class Order(models.Model):
    id = models.UUIDField(primary_key=True)
    cents = models.PositiveIntegerField()
    is_invoiced = models.BooleanField(default=False)
