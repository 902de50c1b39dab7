from django.db import models


class Product(models.Model):
    name = models.CharField(max_length=60)
    price = models.DecimalField(max_digits=8, decimal_places=2)
    size = models.CharField(max_length=1, choices=[("s", "Small"), ("l", "Large")], default="s")
    in_stock = models.BooleanField(default=False)
    notes = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name
