from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True
    operations = [
        migrations.CreateModel(
            "Order",
            [
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("cents", models.PositiveIntegerField()),
                ("is_invoiced", models.BooleanField(default=False)),
            ],
        )
    ]
