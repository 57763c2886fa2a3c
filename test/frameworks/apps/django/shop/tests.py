"""Django runs these in a test database, which it makes from the migrations."""

from django.db import connection
from django.test import TransactionTestCase

from shop.models import Event, Order


class ShopTest(TransactionTestCase):
    def test_the_test_database_makes_ids(self):
        self.assertTrue(connection.settings_dict["NAME"].startswith("test_"))
        self.assertGreater(Order.objects.create(item="tea").id, 2**53)
        self.assertEqual(Event.objects.create().id.version, 7)
