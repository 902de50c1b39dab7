from django.contrib import admin

from .models import Product

admin.site.register(Product, list_display=["name", "price", "size", "in_stock"], search_fields=["name"])
